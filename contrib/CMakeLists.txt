# What `berth setup` fills in and installs.
foreach(file
    hooks/node-hook hooks/task-prolog ../pbs_mom_plugin/job-starter
    systemd/berth-agent.service systemd/berth-sched.service)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/berth/${name} COPYONLY)
endforeach()
