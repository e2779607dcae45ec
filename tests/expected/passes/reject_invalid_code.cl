// error[not-portable]: a 'local int *' cannot become a 'global int *', which points into another address space
