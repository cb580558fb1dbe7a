listed = $(shell sed -e :a -e '/\\$$/{N;s/\\\n//;ba' -e '}' $(1)Makefile.am | sed -n 's/^lib.*_la_SOURCES *=//p')
modules := $(sort $(dir $(wildcard upstream/*/*.c)))
sources := $(foreach module,$(modules),$(addprefix $(module),$(filter %.c,$(call listed,$(module)))))

gsl_linalg: driver.o $(sources:.c=.o)
	$(CC) $(CFLAGS) $^ -Wl,--gc-sections $(LIBS) -o $@
