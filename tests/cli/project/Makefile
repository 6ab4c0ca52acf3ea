NVCC = nvcc
NVCCFLAGS = -O3 -gencode arch=compute_90,code=sm_90

app: main.o libfill.a
	$(NVCC) $(NVCCFLAGS) main.o -L. -lfill -lcudart -o $@

# The same program, linked by the host compiler.
app_by_cxx: main.o fill.o value.o
	$(NVCC) $(NVCCFLAGS) -dlink fill.o value.o -o device.o
	$(CXX) $^ device.o -lcudart -o $@

libfill.a: fill.o value.o
	$(AR) rc $@ $^

%.o: %.cu
	$(NVCC) $(NVCCFLAGS) -dc $< -o $@

%.o: %.cpp
	$(NVCC) $(NVCCFLAGS) -c $< -o $@
