add_library(berth_maui_policy STATIC
  admission.cpp cluster.cpp explain.cpp fair_share.cpp features.cpp lsf_request.cpp matching.cpp
  mixed_packing.cpp packing.cpp placement.cpp policy.cpp priority.cpp request.cpp reservation.cpp
  available_slots.cpp resolved_request.cpp resource_list.cpp resource_value.cpp select.cpp suggestion.cpp
  config/credential_settings.cpp config/finding.cpp config/ineffective_settings.cpp
  config/irrelevant_settings.cpp config/lsf_config.cpp config/maui_config.cpp config/nodes_file.cpp
  config/reservation_settings.cpp config/scheduler_settings.cpp config/setting.cpp config/site.cpp
  schedule/availability.cpp schedule/cycle.cpp schedule/earliest_start.cpp schedule/free_slot_index.cpp
  schedule/global_resources.cpp
  schedule/limits.cpp schedule/priority_order.cpp schedule/reasons.cpp schedule/replay.cpp
  schedule/request_cache.cpp schedule/schedule.cpp schedule/start_estimate.cpp schedule/timeline.cpp
  schedule/usage_tracker.cpp
  simulation/report.cpp simulation/simulate.cpp simulation/trace.cpp)
target_link_libraries(berth_maui_policy PUBLIC berth_resources)
