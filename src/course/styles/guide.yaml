papersize: a4
geometry: margin=18mm
mainfont: DejaVu Sans
mainfontoptions: Scale=0.92
monofont: DejaVu Sans Mono
monofontoptions: Scale=0.88
colorlinks: true
