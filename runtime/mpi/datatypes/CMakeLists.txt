target_sources(berth_runtime PRIVATE
  constructors.cpp data.cpp datatype.cpp external32.cpp packing.cpp predefined.cpp queries.cpp recipe.cpp)
