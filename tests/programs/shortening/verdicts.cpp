// Each loop that a comment follows must get that reason_code.
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#ifndef STATUS_AFTER_THROW
#define STATUS_AFTER_THROW 2
#endif

template <typename T> class Field
{
  public:
    explicit Field(std::size_t size) : values(size)
    {
    }

    void add(T amount)
    {
        for (T &value : values) { /* shortened */
            value += amount;
        }
    }

    T largest() const
    {
        T most = 0;
        for (std::size_t i = 0; i < values.size(); ++i) { /* shortened */
            most = std::max(most, values[i]);
        }
        return most;
    }

  private:
    std::vector<T> values;
};

struct Step {
    virtual ~Step() = default;
    virtual void run(std::vector<double> &data) = 0;
};

struct Smooth : Step {
    void run(std::vector<double> &data) override
    {
        for (auto at = data.begin() + 1; at != data.end(); ++at) { /* shortened */
            *at = 0.5 * (*at + *(at - 1));
        }
    }
};

static void send(int count)
{
    std::vector<char> buffer(1000);
    MPI_Bcast(buffer.data(), count % 1000, MPI_CHAR, 0, MPI_COMM_SELF);
}

static void steer(int n)
{
    int by_stream = 0;
    int by_map = 0;
    int by_function = 0;
    int by_growth = 0;
    for (int i = 0; i < n; i++) { /* mpi_argument */
        by_stream += i & 1;
    }
    for (int i = 0; i < n; i++) { /* mpi_argument */
        by_map += i & 1;
    }
    for (int i = 0; i < n; i++) { /* mpi_argument */
        by_function += i & 1;
    }
    for (int i = 0; i < n; i++) { /* mpi_argument */
        by_growth += i & 1;
    }
    int by_length = 0;
    int by_bytes = 0;
    for (int i = 0; i < n; i++) { /* size */
        by_length += i & 1;
    }
    for (int i = 0; i < n; i++) { /* mpi_argument */
        by_bytes += i & 1;
    }
    std::cout << std::string(static_cast<std::size_t>(by_length % 50), '#').c_str() << '\n';
    std::string bytes(100, ' ');
    bytes[static_cast<std::size_t>(n % 7) + 40] = static_cast<char>(by_bytes % 100);
    send(bytes.data()[40]);
    std::ostringstream text;
    text << by_stream;
    send(std::stoi(text.str()));
    std::map<std::string, int> table = {{"first", 1}};
    table["second"] = by_map;
    send(table.rbegin()->second);
    const std::function<int()> later = [by_function] { return by_function; };
    send(later());
    std::vector<int> grown = {by_growth};
    grown.resize(static_cast<std::size_t>(n));
    send(grown[0]);
}

static void find_extremes(int n)
{
    std::vector<double> shown(static_cast<std::size_t>(n));
    std::vector<double> placed(static_cast<std::size_t>(n));
    std::vector<int> sent(static_cast<std::size_t>(n));
    for (int round = 0; round < n / 1000; round++) { /* contains_mpi */
        for (double &value : shown) {                /* shortened */
            value += 1;
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int i = 0; i < n; i++) { /* mpi_argument */
        placed[i] = i % 77;
    }
    for (int i = 0; i < n; i++) { /* mpi_argument */
        sent[i] = i % 77;
    }
    std::cout << std::clamp(std::max({shown[0], shown[1], shown[2]}), 0.0, 1e9) << '\n';
    send(static_cast<int>(std::max_element(placed.begin(), placed.end()) - placed.begin()));
    send(*std::max_element(sent.begin(), sent.end()));
    if (static_cast<int>(*std::min_element(shown.begin(), shown.end())) != n / 1000) {
        throw std::runtime_error("a round is missing");
    }
}

static int run(int n)
{
    Field<double> heat(static_cast<std::size_t>(n));
    Field<float> light(static_cast<std::size_t>(n));
    std::vector<double> data(static_cast<std::size_t>(n), 1.0);
    std::vector<int> order;
    order.resize(static_cast<std::size_t>(n));
    const std::unique_ptr<Step> step = std::make_unique<Smooth>();
    for (int i = 0; i < n; i++) { /* address */
        order[i] = n - 1 - i;
    }
    for (int round = 0; round < n / 100; round++) { /* contains_mpi */
        heat.add(1);
        light.add(2);
        step->run(data);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    std::cout << "largest " << heat.largest() << ' ' << light.largest() << ' ' << data[order[0]] << '\n';
    steer(n);
    find_extremes(n);
    return std::abs(heat.largest() - static_cast<int>(n / 100)) < 1e-9 ? 0 : 1; // NOLINT(bugprone-integer-division)
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    try {
        const int status = run(std::stoi(argv[1]));
        MPI_Finalize();
        return status;
    } catch (const std::exception &failure) {
        std::cerr << failure.what() << '\n';
        return STATUS_AFTER_THROW;
    }
}
