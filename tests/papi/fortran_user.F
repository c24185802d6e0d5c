! Counts through the Fortran routines. It is built with the module and
! with each include file. It stops with a number if a result is wrong.
      program user
#if defined(WITH_MODULE)
      use papi
      implicit none
#elif defined(WITH_F77)
      implicit none
      include 'f77papi.h'
#elif defined(WITH_F90)
      implicit none
      include 'f90papi.h'
#else
      implicit none
#include "fpapi.h"
#endif
      integer check, set, code, codes(2), count, domain, flags
      integer*8 values(2), figures(PAPIF_DMEM_MAXVAL), events
      real real_time, cpu_time, rate
      character(PAPI_MAX_STR_LEN) name, title, note
      character(300) description
      real, allocatable, volatile :: memory(:)

      check = PAPI_VER_CURRENT
      call PAPIF_library_init(check)
      if (check /= PAPI_VER_CURRENT) stop 1
      set = PAPI_NULL
      call PAPIF_create_eventset(set, check)
      name = 'perf::PAGE-FAULTS'
      call PAPIF_add_named_event(set, name, check)
      call PAPIF_event_name_to_code('perf::TASK-CLOCK', code, check)
      call PAPIF_add_event(set, code, check)
      count = 2
      call PAPIF_list_events(set, codes, count, check)
      if (count /= 2 .or. codes(2) /= code) stop 2
      call PAPIF_get_domain(set, domain, PAPI_DOMAIN, check)
      if (check /= PAPI_OK .or. domain /= PAPI_DOM_USER) stop 3

      call PAPIF_flops_rate(code, real_time, cpu_time, events, rate,
     &                      check)
      call PAPIF_hl_region_begin('fill  ', check)
      call PAPIF_start(set, check)
      allocate(memory(20000000))
      memory = 1
      call PAPIF_stop(set, values, check)
      if (check /= PAPI_OK .or. minval(values) < 38) stop 4
      call PAPIF_hl_region_end('fill', check)
      if (check /= PAPI_OK) stop 5
      call PAPIF_flops_rate(code, real_time, cpu_time, events, rate,
     &                      check)
      if (check /= PAPI_OK .or. events < values(2)) stop 6

      code = PAPI_L1_DCM
      call PAPIF_get_event_info(code, name, description, title,
     &                          count, note, flags, check)
      if (name /= 'PAPI_L1_DCM' .or. title /= 'L1 data misses') stop 7
      call PAPIF_get_dmem_info(figures, check)
      if (figures(PAPIF_DMEM_RESIDENT) < 78000) stop 8
      call PAPIF_shutdown()
      end
