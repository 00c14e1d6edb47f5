SECTIONS {
    .init_array : { constructors_start = .; KEEP(*(.init_array*)) constructors_end = .; }
    ASSERT(constructors_end <= port_stack_top - 0x10000, "the image leaves no room for the stack")
}
