# Writes `frames` frames of 16-bit stereo: voiced sound, hiss, chords, clicks and silence in turn.
function noise() { seed = seed * 16807 % 2147483647; return seed / 1073741824 - 1 }
function put(v) { v = int(v + 65536) % 65536; printf "%c%c", v % 256, int(v / 256) }
BEGIN {
  for (i = 0; i < frames; i++) {
    if (i % 7000 == 0) { kind = int(i / 7000) % 7; pitch = 0.03 + 0.015 * noise(); pan = 0.5 + 0.5 * noise() }
    if (kind < 2 || kind == 4) {
      phase += pitch * (1 + 0.05 * sin(i / 900)); push = 0
      if (phase > 6.283) { phase -= 6.283; push = 900 }
      v = 1.96 * a - 0.975 * b + push + 12 * noise(); b = a; a = v
    } else if (kind == 2) v = 2500 * noise()
    else if (kind == 3) v = 5000 * sin(i * pitch * 2) + 3000 * sin(i * pitch * 3) + 2000 * sin(i * pitch * 17)
    else if (kind == 5) v = 20000 * noise() * exp(-(i % 2300) / 150)
    else v = 0
    put(v); put(v * pan + (kind == 6 ? 0 : 40 * noise()))
  }
}
