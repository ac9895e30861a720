"""The robot factory: the Pavlovian go/no-go task of Zorowitz et al. (doi:10.5334/cpsy.127)."""
