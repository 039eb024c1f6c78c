// What a C++ program needs of `frazil run`. It prints `program.out`.
#include <algorithm>
#include <future>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

struct Noisy {
    std::string name;
    ~Noisy() { std::cout << '~' << name << '\n'; }
};
struct Own : std::runtime_error {
    using runtime_error::runtime_error;
};

Noisy global{"global"};
thread_local Noisy own{"thread-local"};

int main() {
    try {
        Noisy local{"local"};
        std::vector<int>().at(1);
    } catch (const std::out_of_range &) {
        std::cout << "thrown by the library\n";
    }
    auto result = std::async(std::launch::async, []() -> int { throw Own(own.name + " of another thread"); });
    try {
        result.get();
    } catch (const std::exception &error) {
        std::cout << error.what() << ' ' << (dynamic_cast<const Own *>(&error) != nullptr) << '\n';
    }
}
