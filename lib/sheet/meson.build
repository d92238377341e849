adapter_sources += files('aws.c', 'choices.c', 'columns.c', 'headings.c', 'numbers.c',
                         'offerings.c', 'prices.c', 'rows.c', 'table.c', 'units.c', 'warnings.c')
