// error[local-too-large]: 'k' takes 36,000 bytes of local memory, and apple-m1 allows 32,768
