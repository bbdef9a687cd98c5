// Evaluates scores in host memory, on a GPU if there is one. It needs a C++20 compiler and nothing of CUDA.
#include <iostream>
#include <scoresweep/scoresweep.hpp>
#include <vector>

int main() try {
  const std::vector<int> labels{1, 0, 1, 0};
  const std::vector<float> scores{0.9F, 0.9F, 0.4F, 0.1F};
  scoresweep::BinaryOptions options;
  options.at = {"max-fpr=0.5"};
  const auto report = scoresweep::binary(labels, scores, options);
  std::cout << "ROC AUC " << report.roc_auc << " and recall " << report.operating_points.front().recall << " on "
            << report.backend << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
