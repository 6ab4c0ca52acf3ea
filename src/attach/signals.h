#pragma once

namespace warpgrind::attach {

// Turns crashes and the time limit into events. Handlers that the program installs later take their place.
void handle_signals(int timeout_signal);

}  // namespace warpgrind::attach
