add_executable(custom_callback custom_callback.cpp)
target_link_libraries(custom_callback PRIVATE Trainyard::core)
