FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
COPY . $SRC/warpfuzz
WORKDIR $SRC/warpfuzz
RUN ci/setup
COPY .clusterfuzzlite/build.sh $SRC/
