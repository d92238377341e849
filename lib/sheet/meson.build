adapter_sources += files('headings.c', 'numbers.c', 'prices.c', 'table.c')
