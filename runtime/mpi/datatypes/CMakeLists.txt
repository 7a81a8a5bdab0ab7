target_sources(berth_runtime PRIVATE constructors.cpp data.cpp datatype.cpp queries.cpp)
