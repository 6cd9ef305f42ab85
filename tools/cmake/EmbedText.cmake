# Writes the text of INPUT to OUTPUT as a C++ string literal. See kernelc_embed.

file(READ "${INPUT}" text)
file(WRITE "${OUTPUT}" "R\"kernelc_embed(${text})kernelc_embed\"\n")
