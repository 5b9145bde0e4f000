target_link_libraries(trace PUBLIC ${CMAKE_DL_LIBS})
