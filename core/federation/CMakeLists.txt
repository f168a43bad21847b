# The part of core that depends on TRAINYARD_FEDERATION. It is a target of its own, so that gRPC's flags reach no other
# file, and all of those compile alike with the option on or off.
add_library(trainyard_transport OBJECT)
target_link_libraries(trainyard_transport PRIVATE trainyard_backend nlohmann_json::nlohmann_json)
target_sources(trainyard_internal PRIVATE $<TARGET_OBJECTS:trainyard_transport>)
if(NOT TRAINYARD_FEDERATION)
  target_sources(trainyard_transport PRIVATE without_grpc.cpp)
  return()
endif()

set(proto "${CMAKE_CURRENT_SOURCE_DIR}/federation.proto")
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
set(protocol "${generated}/federation.pb.cc" "${generated}/federation.grpc.pb.cc")
add_custom_command(OUTPUT ${protocol} DEPENDS "${proto}" VERBATIM
  COMMAND protobuf::protoc "-I${CMAKE_CURRENT_SOURCE_DIR}" "--cpp_out=${generated}" "--grpc_out=${generated}"
          "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>" "${proto}")
add_custom_target(trainyard_protocol DEPENDS ${protocol})
add_dependencies(trainyard_transport trainyard_protocol)
add_dependencies(trainyard_generated trainyard_protocol)
set_source_files_properties(${protocol} PROPERTIES COMPILE_OPTIONS -w SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(trainyard_transport PRIVATE agent.cpp client.cpp server.cpp wire.cpp ${protocol})
target_include_directories(trainyard_transport SYSTEM PRIVATE "${generated}")
# Abseil's headers have to be read as its library was built, which is without assertions.
target_compile_definitions(trainyard_transport PRIVATE NDEBUG)

foreach(library gRPC::grpc++ absl::log_globals protobuf::libprotobuf)
  target_link_libraries(trainyard_transport PRIVATE ${library})
  target_link_libraries(trainyard_internal INTERFACE $<LINK_ONLY:${library}>)
endforeach()
