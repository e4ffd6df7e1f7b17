// The tests read their figures from a file, so that a fault needs no rebuild.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

inline void mark(const char* name) {
    FILE* file = std::fopen(std::getenv("GROUND_MARKS"), "a");
    std::fprintf(file, "%s\n", name);
    std::fclose(file);
}

inline int figure(const char* name) {
    FILE* file = std::fopen("figures.txt", "r");
    char key[32];
    int value = 0;
    while (std::fscanf(file, "%31s %d", key, &value) == 2 && std::strcmp(key, name) != 0) {
    }
    std::fclose(file);
    return value;
}
