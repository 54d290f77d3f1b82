// Writes a recording of the device to standard output. Exits 3 if it cannot run, as with no GPU.
#include <exception>
#include <iostream>

#include "tests/hardware/recorder/forms.hpp"
#include "tests/hardware/recorder/recording.hpp"

int main() try {
  const wf::recorder::Recording recording = wf::recorder::record();
  write_recording(std::cout, recording);
  std::cerr << "recorded " << recording.results.size() << " of " << wf::recorder::all_forms().size()
            << " instruction forms on " << recording.device << '\n';
  return std::cout.flush() ? 0 : 2;
} catch (const std::exception& error) {
  std::cerr << "record_instructions: " << error.what() << '\n';
  return 3;
}
