! Opens two files as Fortran does by default, for reading and writing. It reads one, and changes and cuts the other.
program large_input
    implicit none
    character(4) :: word

    open (10, file='large', access='stream')
    read (10) word
    open (11, file='medium', access='stream')
    read (11) word
    write (11) 'mend'
    endfile (11)
    close (11)
end program
