! PAPI's constants and the interfaces of its Fortran routines: `use papi`, and link with -lpapi.
! The module has no code. A compiler other than the one that built Tally compiles this file first.
! `check` takes PAPI_OK or an error; papi.h says what each routine does.
module papi
  use, intrinsic :: iso_c_binding, only: c_float, c_int, c_long, c_long_long
  implicit none
  private :: c_float, c_int, c_long, c_long_long

  include 'f90papi.h'

  interface
    subroutine PAPIF_library_init(check)
      import
      integer(c_int), intent(inout) :: check
    end subroutine

    subroutine PAPIF_shutdown()
    end subroutine

    subroutine PAPIF_perror(prefix)
      character(*), intent(in) :: prefix
    end subroutine

    subroutine PAPIF_is_initialized(level)
      import
      integer(c_int), intent(out) :: level
    end subroutine

    subroutine PAPIF_set_debug(level, check)
      import
      integer(c_int), intent(in) :: level
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_query_event(code, check)
      import
      integer(c_int), intent(in) :: code
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_query_named_event(name, check)
      import
      character(*), intent(in) :: name
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_event_name_to_code(name, code, check)
      import
      character(*), intent(in) :: name
      integer(c_int), intent(out) :: code, check
    end subroutine

    subroutine PAPIF_event_code_to_name(code, name, check)
      import
      integer(c_int), intent(in) :: code
      character(*), intent(out) :: name
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_enum_event(code, modifier, check)
      import
      integer(c_int), intent(inout) :: code
      integer(c_int), intent(in) :: modifier
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_get_event_info(code, symbol, description, title, count, note, flags, &
        check)
      import
      integer(c_int), intent(in) :: code
      character(*), intent(out) :: symbol, description, title, note
      integer(c_int), intent(out) :: count, flags, check
    end subroutine

    subroutine PAPIF_create_eventset(set, check)
      import
      integer(c_int), intent(inout) :: set
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_destroy_eventset(set, check)
      import
      integer(c_int), intent(inout) :: set
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_cleanup_eventset(set, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_num_events(set, count)
      import
      integer(c_int), intent(in) :: set
      integer(c_int), intent(out) :: count
    end subroutine

    subroutine PAPIF_assign_eventset_component(set, component, check)
      import
      integer(c_int), intent(in) :: set, component
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_add_event(set, code, check)
      import
      integer(c_int), intent(in) :: set, code
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_remove_event(set, code, check)
      import
      integer(c_int), intent(in) :: set, code
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_add_events(set, codes, count, check)
      import
      integer(c_int), intent(in) :: set, codes(*), count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_remove_events(set, codes, count, check)
      import
      integer(c_int), intent(in) :: set, codes(*), count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_add_named_event(set, name, check)
      import
      integer(c_int), intent(in) :: set
      character(*), intent(in) :: name
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_remove_named_event(set, name, check)
      import
      integer(c_int), intent(in) :: set
      character(*), intent(in) :: name
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_list_events(set, codes, count, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_int), intent(inout) :: codes(*), count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_state(set, state, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_int), intent(out) :: state, check
    end subroutine

    subroutine PAPIF_start(set, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_reset(set, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_read(set, values, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_long_long), intent(inout) :: values(*)
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_accum(set, values, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_long_long), intent(inout) :: values(*)
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_stop(set, values, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_long_long), intent(inout) :: values(*)
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_write(set, values, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_long_long), intent(in) :: values(*)
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_read_ts(set, values, cycles, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_long_long), intent(inout) :: values(*)
      integer(c_long_long), intent(out) :: cycles
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_hl_region_begin(name, check)
      import
      character(*), intent(in) :: name
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_hl_read(name, check)
      import
      character(*), intent(in) :: name
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_hl_region_end(name, check)
      import
      character(*), intent(in) :: name
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_hl_stop(check)
      import
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_ipc(real_time, cpu_time, count, rate, check)
      import
      real(c_float), intent(out) :: real_time, cpu_time, rate
      integer(c_long_long), intent(out) :: count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_flips(real_time, cpu_time, count, rate, check)
      import
      real(c_float), intent(out) :: real_time, cpu_time, rate
      integer(c_long_long), intent(out) :: count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_flops(real_time, cpu_time, count, rate, check)
      import
      real(c_float), intent(out) :: real_time, cpu_time, rate
      integer(c_long_long), intent(out) :: count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_flips_rate(code, real_time, cpu_time, count, rate, check)
      import
      integer(c_int), intent(in) :: code
      real(c_float), intent(out) :: real_time, cpu_time, rate
      integer(c_long_long), intent(out) :: count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_flops_rate(code, real_time, cpu_time, count, rate, check)
      import
      integer(c_int), intent(in) :: code
      real(c_float), intent(out) :: real_time, cpu_time, rate
      integer(c_long_long), intent(out) :: count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_epc(code, real_time, cpu_time, reference, core, count, rate, check)
      import
      integer(c_int), intent(in) :: code
      real(c_float), intent(out) :: real_time, cpu_time, rate
      integer(c_long_long), intent(out) :: reference, core, count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_rate_stop(check)
      import
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_num_counters(count)
      import
      integer(c_int), intent(out) :: count
    end subroutine

    subroutine PAPIF_start_counters(codes, count, check)
      import
      integer(c_int), intent(in) :: codes(*), count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_read_counters(values, count, check)
      import
      integer(c_long_long), intent(inout) :: values(*)
      integer(c_int), intent(in) :: count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_accum_counters(values, count, check)
      import
      integer(c_long_long), intent(inout) :: values(*)
      integer(c_int), intent(in) :: count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_stop_counters(values, count, check)
      import
      integer(c_long_long), intent(inout) :: values(*)
      integer(c_int), intent(in) :: count
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_get_real_cyc(time)
      import
      integer(c_long_long), intent(out) :: time
    end subroutine

    subroutine PAPIF_get_real_nsec(time)
      import
      integer(c_long_long), intent(out) :: time
    end subroutine

    subroutine PAPIF_get_real_usec(time)
      import
      integer(c_long_long), intent(out) :: time
    end subroutine

    subroutine PAPIF_get_virt_cyc(time)
      import
      integer(c_long_long), intent(out) :: time
    end subroutine

    subroutine PAPIF_get_virt_usec(time)
      import
      integer(c_long_long), intent(out) :: time
    end subroutine

    subroutine PAPIF_thread_init(get_id, check)
      import
      integer(c_int), external :: get_id
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_thread_id(id)
      import
      integer(c_long), intent(out) :: id
    end subroutine

    subroutine PAPIF_register_thread(check)
      import
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_unregister_thread(check)
      import
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_lock(lock, check)
      import
      integer(c_int), intent(in) :: lock
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_unlock(lock, check)
      import
      integer(c_int), intent(in) :: lock
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_multiplex_init(check)
      import
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_set_multiplex(set, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_get_multiplex(set, check)
      import
      integer(c_int), intent(in) :: set
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_set_domain(domain, check)
      import
      integer(c_int), intent(in) :: domain
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_set_granularity(granularity, check)
      import
      integer(c_int), intent(in) :: granularity
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_set_cmp_domain(domain, component, check)
      import
      integer(c_int), intent(in) :: domain, component
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_set_cmp_granularity(granularity, component, check)
      import
      integer(c_int), intent(in) :: granularity, component
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_num_hwctrs(count)
      import
      integer(c_int), intent(out) :: count
    end subroutine

    subroutine PAPIF_num_cmp_hwctrs(component, count)
      import
      integer(c_int), intent(in) :: component
      integer(c_int), intent(out) :: count
    end subroutine

    subroutine PAPIF_get_domain(set, domain, mode, check)
      import
      integer(c_int), intent(in) :: set, mode
      integer(c_int), intent(out) :: domain, check
    end subroutine

    subroutine PAPIF_get_granularity(set, granularity, mode, check)
      import
      integer(c_int), intent(in) :: set, mode
      integer(c_int), intent(out) :: granularity, check
    end subroutine

    subroutine PAPIF_set_event_domain(set, domain, check)
      import
      integer(c_int), intent(in) :: set, domain
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_set_inherit(inherit, check)
      import
      integer(c_int), intent(in) :: inherit
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_get_clockrate(mhz)
      import
      integer(c_int), intent(out) :: mhz
    end subroutine

    subroutine PAPIF_get_preload(setting, check)
      import
      character(*), intent(out) :: setting
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_get_hardware_info(cpus_per_node, nodes, cpus, vendor, vendor_name, &
        model, model_name, revision, mhz)
      import
      integer(c_int), intent(out) :: cpus_per_node, nodes, cpus, vendor, model
      character(*), intent(out) :: vendor_name, model_name
      real(c_float), intent(out) :: revision, mhz
    end subroutine

    subroutine PAPIF_get_exe_info(path, name, text_start, text_end, data_start, data_end, &
        bss_start, bss_end, check)
      import
      character(*), intent(out) :: path, name
      integer(c_long_long), intent(out) :: text_start, text_end, data_start, data_end, &
          bss_start, bss_end
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_get_dmem_info(figures, check)
      import
      integer(c_long_long), intent(inout) :: figures(*)
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_enum_dev_type(types, number, check)
      import
      integer(c_int), intent(in) :: types
      integer(c_int), intent(out) :: number, check
    end subroutine

    subroutine PAPIF_get_dev_type_attr(number, attribute, value, text, check)
      import
      integer(c_int), intent(in) :: number, attribute
      integer(c_int), intent(inout) :: value
      character(*), intent(out) :: text
      integer(c_int), intent(out) :: check
    end subroutine

    subroutine PAPIF_get_dev_attr(number, device, attribute, value, text, check)
      import
      integer(c_int), intent(in) :: number, device, attribute
      integer(c_int), intent(inout) :: value
      character(*), intent(out) :: text
      integer(c_int), intent(out) :: check
    end subroutine
  end interface
end module
