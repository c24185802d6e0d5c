// sde_lib.h for C++11. The create_*() calls return an object for the caller to delete, or nullptr.
#ifndef TALLY_SDE_LIB_HPP
#define TALLY_SDE_LIB_HPP

#include <cstring>
#include <memory>
#include <type_traits>

#include "sde_lib.h"

namespace papi_sde
{

class PapiSde
{
  public:
    class CreatedCounter
    {
      public:
        CreatedCounter(papi_handle_t library, const char *name, int mode)
        {
            papi_sde_create_counter(library, name, mode, &handle);
        }

        template <typename T> int increment(const T &amount)
        {
            return papi_sde_inc_counter(handle, static_cast<long long>(amount));
        }

        int reset()
        {
            return papi_sde_reset_counter(handle);
        }

      private:
        friend class PapiSde;
        void *handle = nullptr;
    };

    class Recorder
    {
      public:
        Recorder(papi_handle_t library, const char *name, size_t value_size,
                 int (*compare)(const void *, const void *))
        {
            papi_sde_create_recorder(library, name, value_size, compare, &handle);
        }

        template <typename T> int record(const T &value)
        {
            return papi_sde_record(handle, sizeof value, &value);
        }

        int reset()
        {
            return papi_sde_reset_recorder(handle);
        }

      private:
        friend class PapiSde;
        void *handle = nullptr;
    };

    class CountingSet
    {
      public:
        CountingSet(papi_handle_t library, const char *name)
        {
            papi_sde_create_counting_set(library, name, &handle);
        }

        template <typename T> int insert(const T &element, uint32_t type_id)
        {
            return insert(sizeof element, element, type_id);
        }

        template <typename T> int insert(size_t key_size, const T &element, uint32_t type_id)
        {
            return papi_sde_counting_set_insert(handle, sizeof element, key_size, &element,
                                                type_id);
        }

        template <typename T> int remove(size_t key_size, const T &element, uint32_t type_id)
        {
            return papi_sde_counting_set_remove(handle, key_size, &element, type_id);
        }

      private:
        friend class PapiSde;
        void *handle = nullptr;
    };

    PapiSde(const char *library_name) : library(papi_sde_init(library_name))
    {
    }

    template <typename T> int register_counter(const char *name, int mode, T &variable)
    {
        return papi_sde_register_counter(library, name, mode, type_of<T>(), &variable);
    }

    // The pair stays allocated, as libsde may call it until the process ends.
    template <typename T, typename P>
    int register_counter_cb(const char *name, int mode, T (*callback)(P *), P &parameter)
    {
        return papi_sde_register_counter_cb(library, name, mode, type_of<T>(), Call<T, P>::run,
                                            new Call<T, P>{ callback, &parameter });
    }

    int unregister_counter(const char *name)
    {
        return papi_sde_unregister_counter(library, name);
    }

    int describe_counter(const char *name, const char *description)
    {
        return papi_sde_describe_counter(library, name, description);
    }

    int add_counter_to_group(const char *name, const char *group_name, uint32_t operation)
    {
        return papi_sde_add_counter_to_group(library, name, group_name, operation);
    }

    CreatedCounter *create_counter(const char *name, int mode)
    {
        return if_made(new CreatedCounter(library, name, mode));
    }

    Recorder *create_recorder(const char *name, size_t value_size,
                              int (*compare)(const void *, const void *))
    {
        return if_made(new Recorder(library, name, value_size, compare));
    }

    CountingSet *create_counting_set(const char *name)
    {
        return if_made(new CountingSet(library, name));
    }

  private:
    // Turns a callback's result into the bits that libsde expects.
    template <typename T, typename P> struct Call {
        T (*callback)(P *);
        P *parameter;

        static long long run(void *self)
        {
            const Call *call = static_cast<Call *>(self);
            T value = call->callback(call->parameter);
            long long bits = 0;

            if (std::is_integral<T>::value)
                return static_cast<long long>(value);
            std::memcpy(&bits, &value, sizeof value);
            return bits;
        }
    };

    template <typename T> static constexpr int type_of()
    {
        static_assert(std::is_arithmetic<T>::value && (sizeof(T) == 4 || sizeof(T) == 8),
                      "a counter is an int, a long long, a float or a double");
        return std::is_integral<T>::value ? (sizeof(T) == 4 ? PAPI_SDE_int : PAPI_SDE_long_long)
                                          : (sizeof(T) == 4 ? PAPI_SDE_float : PAPI_SDE_double);
    }

    template <typename T> static T *if_made(T *object)
    {
        std::unique_ptr<T> owner(object);

        return owner->handle ? owner.release() : nullptr;
    }

    papi_handle_t library;
};

template <typename T>
PapiSde::CreatedCounter &operator+=(PapiSde::CreatedCounter &counter, T amount)
{
    counter.increment(amount);
    return counter;
}

inline PapiSde::CreatedCounter &operator++(PapiSde::CreatedCounter &counter)
{
    return counter += 1;
}

inline PapiSde::CreatedCounter &operator--(PapiSde::CreatedCounter &counter)
{
    return counter += -1;
}

} // namespace papi_sde

#endif
