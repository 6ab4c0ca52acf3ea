find_package(nlohmann_json 3.10 REQUIRED)

warpgrind_part(finding warpgrind_support nlohmann_json::nlohmann_json)
