/* One image in RAM, which QEMU loads at `port_origin`. The stack comes after it, and then `port_files`. */
ENTRY(port_reset)
SECTIONS {
    . = port_origin;
    .text : { KEEP(*(.vectors.literal .vectors)) *(.literal .literal.* .text .text.*) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .ARM.exidx : { *(.ARM.exidx*) }
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss (NOLOAD) : ALIGN(8) {
        port_bss_start = .;
        *(.sbss .sbss.* .bss .bss.* COMMON)
        . = ALIGN(8);
        port_bss_end = .;
    }
    port_stack_top = port_origin + 0x100000;
    port_files = port_stack_top;
    ASSERT(port_stack_top - port_bss_end >= 0x10000, "the image leaves no room for the stack")
}
