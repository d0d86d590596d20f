"""Small networks as models of the vocal tract (Burrows 1996, chapter 4), and the RTRL that trains them."""
