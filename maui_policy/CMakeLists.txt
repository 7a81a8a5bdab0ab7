add_library(berth_maui_policy STATIC
  accounts.cpp admission.cpp advice.cpp cluster.cpp demand.cpp earliest_opening.cpp explain.cpp fair_share.cpp
  features.cpp free_index.cpp lsf_request.cpp matching.cpp mixed_packing.cpp outlook.cpp packing.cpp placement.cpp policy.cpp
  priority.cpp request.cpp reservation.cpp resource_list.cpp timeline.cpp
  config/credential_settings.cpp config/finding.cpp config/irrelevant_settings.cpp config/lsf_config.cpp
  config/maui_config.cpp config/nodes_file.cpp config/reservation_settings.cpp config/scheduler_settings.cpp
  config/ineffective_settings.cpp config/setting.cpp config/site.cpp)
target_link_libraries(berth_maui_policy PUBLIC berth_base)
