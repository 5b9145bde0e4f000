namespace toy {
extern const int kMostCores;
const int kMostCores = 4;
}  // namespace toy
