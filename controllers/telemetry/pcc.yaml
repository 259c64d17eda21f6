# Switches add their records to IFA2 probes, and the program in np/ answers them.
np: np
probe: ifa2
