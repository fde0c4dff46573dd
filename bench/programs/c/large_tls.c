// glibc keeps some spare static TLS for libraries that dlopen loads. This is more than fits there,
// so all the thread-locals of a library that holds it are allocated dynamically.
_Thread_local char large_thread_local[4096];
