project('ordinary', 'cpp', 'cuda', default_options: ['buildtype=release'])
add_project_arguments('-rdc=true', language: 'cuda')
executable('app', 'main.cpp', 'fill.cu', 'value.cu', dependencies: dependency('cuda'))
