# What `berth setup` fills in and installs.
foreach(file
    hooks/node-hook hooks/openpbs_hook.py hooks/task-prolog ../pbs_mom_plugin/job-starter
    systemd/berth-agent.service systemd/berth-jobs.service systemd/berth-queue.service systemd/berth-sched.service
    local-maui.cfg)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/berth/${name} COPYONLY)
endforeach()

foreach(file torque_submitfilter sbatch dash/source)
  configure_file(blah/${file} ${PROJECT_BINARY_DIR}/share/berth/blah/${file} COPYONLY)
endforeach()
foreach(manager pbs slurm)
  configure_file(blah/local_submit_attributes.sh
    ${PROJECT_BINARY_DIR}/share/berth/blah/${manager}_local_submit_attributes.sh COPYONLY)
endforeach()

add_subdirectory(packaging)
