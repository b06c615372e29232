// Enough of nlohmann/json.hpp to read what the compiler told a tiling, which for Ascend C is nothing: "{}".
#pragma once

#include "npuscope_host/all.h"

namespace nlohmann {

struct json {
    json(std::nullptr_t = nullptr) {}
    [[noreturn]] static void not_installed() {
        throw std::invalid_argument(NPUSCOPE_TR("parsing JSON needs nlohmann/json.hpp installed"));
    }
    static json parse(const std::string& text) {
        if (text != "{}") not_installed();
        return {};
    }
    bool empty() const { return true; }
    size_t size() const { return 0; }
    size_t count(const std::string&) const { return 0; }
    bool contains(const std::string&) const { return false; }
    bool is_null() const { return true; }
    const json* begin() const { return nullptr; }
    const json* end() const { return nullptr; }
    const json* find(const std::string&) const { return end(); }
    const json& operator[](const std::string&) const { return *this; }
    const json& at(const std::string& key) const { throw std::out_of_range(key); }
    // Tuned tilings define how they are read and written, and no bank of them is ever opened.
    const json* cend() const { return end(); }
    json& operator[](const std::string&) { return *this; }
    template <typename T>
    json& operator=(const T&) { not_installed(); }
    template <typename T>
    void get_to(T& value) const { value = get<T>(); }
    std::string dump(int = -1) const { return "{}"; }
    template <typename T>
    T get() const { throw std::out_of_range(NPUSCOPE_TR("the compiler's JSON is empty")); }
    template <typename T>
    T value(const std::string&, T otherwise) const { return otherwise; }
};

}  // namespace nlohmann

#define NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(...)
