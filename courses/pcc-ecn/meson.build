# An ordinary DOCA project. In a lab's shell: meson setup build && ninja -C build
project('marker', 'c', default_options: ['warning_level=2'])

doca = [dependency('doca-common'), dependency('doca-argp')]

executable('marker', 'flow/marker.c', 'flow/pipes.c',
           dependencies: doca + [dependency('doca-flow'), dependency('doca-dpdk-bridge'),
                                 dependency('libdpdk'), meson.get_compiler('c').find_library('pcap')])

dpacc = find_program('dpacc', dirs: doca[0].get_variable(pkgconfig: 'prefix') / 'tools')
image = custom_target('controller', input: 'ecn/controller.c', output: 'controller.a',
                      command: [dpacc, '@INPUT@', '-o', '@OUTPUT@', '-mcpu=nv-dpa-bf3',
                                '--app-name=controller', '-device-libs=-ldoca_pcc_dev'])
executable('loader', 'loader.c', image, dependencies: doca + [dependency('doca-pcc')])
