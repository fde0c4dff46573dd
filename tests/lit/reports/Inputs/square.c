__attribute__((const)) int square(int side) {
  return side * side; // @elsewhere
}
