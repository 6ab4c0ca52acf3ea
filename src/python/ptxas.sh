#!/bin/sh
# Triton calls this in place of ptxas, so that its kernels reach the driver as PTX. The version goes into its cache keys.
if [ "$1" = --version ]; then
  echo "warpgrind, for Cuda compilation tools, release 12.8, V12.8.0"
  exit
fi
while [ "$2" != -o ]; do shift; done
exec cp -- "$1" "$3"
