/* The sizes of a small microcontroller, inside the memory of QEMU's virt board. Linking fails past them. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x80000000, LENGTH = 2M
  RAM (rw) : ORIGIN = 0x80200000, LENGTH = 256K
}

ENTRY(reset)

SECTIONS {
  .text : { flash_start = .; KEEP(*(.text.reset)) *(.text .text.*) } > FLASH
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) . = ALIGN(8); } > FLASH

  /* First in RAM, so that overflowing it faults. */
  .stack (NOLOAD) : { stack_start = .; . += 40K; stack_end = .; } > RAM
  .data : { data_start = .; *(.data .data.* .sdata .sdata.*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  .bss (NOLOAD) : { *(.bss .bss.* .sbss .sbss.*) . = ALIGN(8); heap_start = .; } > RAM

  data_in_flash = LOADADDR(.data);
  flash_end = data_in_flash + SIZEOF(.data);
  heap_end = ORIGIN(RAM) + LENGTH(RAM);

  /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
