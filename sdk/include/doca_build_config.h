/* A lab's shell stands for the card's own Arm cores. */
#ifndef ROCELAB_DOCA_BUILD_CONFIG_H
#define ROCELAB_DOCA_BUILD_CONFIG_H

#define DOCA_ARCH_DPU 1

#endif
