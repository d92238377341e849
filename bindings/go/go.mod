module scaleplan

go 1.19
