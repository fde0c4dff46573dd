CFLAGS = -O2 -pthread

check: killed
	./killed
