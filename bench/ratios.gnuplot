# Arguments: the table that run.py writes, and the picture.
set terminal svg size 860,340 font "sans-serif,13" background "white"
set output ARG2
set style data histograms
set style histogram clustered gap 1
set style fill solid noborder
set logscale y
set yrange [0.1:200]
set ylabel "times the serial loop"
set border 3
set tics nomirror
set grid ytics
set key above
plot ARG1 using 3:xtic(1) title "warpgrind, every check" linecolor "#0072b2", \
     "" using 5 title "serial loop under ThreadSanitizer" linecolor "#e69f00", \
     "" using 6 title "serial loop under Valgrind" linecolor "#999999"
