# shellcheck shell=bash disable=SC2154
# The corpus. program_NAME records one program for a second or two; make_FILE writes an input.

# Inputs

run_ffmpeg() {
	needs ffmpeg
	ffmpeg -nostdin -loglevel error -y "$@"
}

# Motion, edges and some grain, so that a codec uses blocks of all sizes.
make_video_y4m() {
	run_ffmpeg -f lavfi -i 'testsrc2=size=1280x720:rate=30,noise=alls=6:allf=t,rotate=t/8' \
		-frames:v 45 -pix_fmt yuv420p "$1"
}

make_h264_mp4() {
	input video.y4m
	run_ffmpeg -i video.y4m -c:v libx264 -preset veryfast "$1"
}

make_av1_ivf() {
	input video.y4m
	SVT_LOG=1 run_ffmpeg -i video.y4m -c:v libsvtav1 -preset 9 -crf 35 once.ivf
	run_ffmpeg -stream_loop 14 -i once.ivf -c copy "$1"
}

make_picture_ppm() {
	input video.y4m
	run_ffmpeg -i video.y4m -frames:v 1 -update 1 "$1"
}

make_sound_wav() {
	run_ffmpeg -f lavfi -i 'anoisesrc=color=pink:amplitude=0.1:seed=1' \
		-f lavfi -i 'aevalsrc=0.3*sin(2*PI*t*(330+20*sin(t)))*(1.1+sin(5*t))' \
		-filter_complex 'amerge,pan=stereo|c0=c0+0.5*c1|c1=0.5*c0+c1' -t 120 -ar 48000 "$1"
}

make_text_txt() {
	python3 - >"$1" <<-'END'
		import random
		random.seed(1)
		words = ["".join(random.choices("etaoinshrdlucmfw", k=random.randint(2, 9))) for _ in range(9000)]
		for _ in range(150000):
		    print(*(words[int(9000 * random.random() ** 4)] for _ in range(10)))
	END
}

make_source_c() {
	for ((i = 0; i < 150; i++)); do
		echo "int f$i(int *a, float *b, int n) { int s = $i; for (int i = 0; i < n; i++) {
			switch (a[i] % 5) { case 0: s += a[i / 2]; break; case 1: b[i] *= s; break;
			default: for (int j = 0; j < i; j++) s ^= a[j] * $i; } } return s; }"
	done >"$1"
}

make_strings() {
	needs gcc
	gcc -O2 -g -fno-builtin -o "$1" "$here/strings.c"
}

# Linked without -ffast-math, which would turn FTZ and DAZ on.
make_libmvec() {
	needs gcc
	needs_library libmvec.so.1
	gcc -O3 -g -march=native -ffast-math -c "$here/vector_math.c"
	gcc -o "$1" vector_math.o -lmvec -lm
}

make_sleef() {
	needs gcc
	needs_library libsleef.so
	gcc -O2 -g -march=native -DSLEEF -o "$1" "$here/vector_math.c" -lsleef
}

# Video, pictures and sound

record_ffmpeg() {
	record ffmpeg -nostdin -threads 1 -filter_threads 1 "$@" -threads 1 -f null -
}

program_x264() {
	input video.y4m
	record x264 --threads 1 "$@" -o /dev/null video.y4m
}

program_x265() {
	input video.y4m
	record_ffmpeg -i video.y4m -frames:v 20 -c:v libx265 -preset fast -x265-params pools=1
}

program_vp9() {
	input video.y4m
	record_ffmpeg -i video.y4m -frames:v 20 -c:v libvpx-vp9 -cpu-used 4
}

program_svt_av1() {
	input video.y4m
	record_ffmpeg -i video.y4m -frames:v 30 -c:v libsvtav1 -preset 10
}

program_aom() {
	input video.y4m
	record_ffmpeg -i video.y4m -c:v libaom-av1 -usage realtime -cpu-used 7
}

program_dav1d() {
	input av1.ivf
	record dav1d -q --threads 1 "$@" --muxer null -i av1.ivf -o /dev/null
}

program_ffmpeg_decode() {
	input h264.mp4
	record_ffmpeg "$@" -stream_loop 7 -i h264.mp4
}

program_ffmpeg_scale() {
	input video.y4m
	record_ffmpeg "$@" -stream_loop 2 -i video.y4m -vf scale=1920:1080,format=rgb24
}

program_jpeg() {
	input picture.ppm
	record tjbench picture.ppm 90 -subsamp 420 -benchtime 0.7 -warmup 0 -nowrite
}

program_jpeg_xl() {
	input video.y4m
	record_ffmpeg -i video.y4m -frames:v 3 -c:v libjxl
}

program_webp() {
	input video.y4m
	record_ffmpeg -i video.y4m -frames:v 12 -c:v libwebp
}

program_flac() {
	input sound.wav
	record flac -8 -p -c sound.wav
}

program_opus() {
	input sound.wav
	record opusenc sound.wav -
}

program_lame() {
	input sound.wav
	record lame sound.wav -
}

program_sox() {
	input sound.wav
	record sox sound.wav -n rate -v 44100 highpass 80 reverb
}

# Numerics. Debian's numpy is for Debian's Python.

record_numpy() {
	/usr/bin/python3 -c 'import numpy' 2>/dev/null || skip "numpy is not installed"
	OPENBLAS_NUM_THREADS=1 record /usr/bin/python3 "$here/numerics.py" "$1"
}

program_openblas() {
	needs_library libopenblas.so.0
	record_numpy gemm
}

program_openblas_vectors() {
	needs_library libopenblas.so.0
	record_numpy vectors
}

program_lapack() { record_numpy lapack; }
program_numpy_ufuncs() { record_numpy ufuncs; }
program_numpy_reductions() { record_numpy reductions; }
program_numpy_sort() { record_numpy sort; }
program_numpy_fft() { record_numpy fft; }

program_fftw() {
	needs_library libfftw3.so.3
	needs_library libfftw3f.so.3
	record_numpy fftw
}

program_libmvec() {
	input libmvec
	record ./libmvec
}

program_sleef() {
	input sleef
	record ./sleef
}

# Bytes

program_strings() {
	input strings
	record ./strings
}

program_xz() {
	input text.txt
	record xz -T1 -2 -c text.txt
}

program_zstd() {
	input text.txt
	record zstd -b3 -e4 -i0 -B1M text.txt text.txt text.txt text.txt
}

program_bzip2() {
	input text.txt
	record bzip2 -c text.txt
}

# shellcheck disable=SC2016
record_openssl() {
	needs openssl
	record sh -c 'for a; do openssl speed -seconds 1 -bytes 16384 -evp "$a" & done; wait' sh "$@"
}

program_openssl_ciphers() { record_openssl aes-128-gcm aes-256-cbc chacha20-poly1305; }
program_openssl_hashes() { record_openssl sha1 sha256 sha512 sha3-256; }
program_openssl_rsa() { record openssl speed -seconds 1 rsa2048; }

# Databases, compilers and interpreters

program_sqlite() {
	record sqlite3 :memory: "
		create table t as with recursive n(i) as (select 1 union all select i + 1 from n limit 400000)
			select i, i * 7919 % 10007 as k, printf('%x', i * 2654435761) as s, i / 3.0 as x from n;
		create index by_s on t(s);
		select k, avg(x), max(s) from t group by k order by 2;
		select count(*) from t a join t b on a.s = b.s where a.s like '%a%';"
}

program_cc1() {
	input source.c
	record gcc -O3 -S -o - source.c
}

program_python() {
	input text.txt
	record python3 -c 'import collections, json, re
text = open("text.txt").read()
counts = collections.Counter(re.findall(r"\w+", text))
for _ in range(20): json.loads(json.dumps(sorted(counts.items())))
print(sum(i * 0.5 % 7 for i in range(5000000)))'
}

program_lua() {
	record lua5.4 -e 'local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
		local t = {}
		for i = 1, 300000 do t[i] = tostring(i * 7919 % 10007 / 3) end
		table.sort(t)
		print(fib(33), #table.concat(t):gsub("33", "x"))'
}

# shellcheck disable=SC2016
program_perl() {
	input text.txt
	record perl -ne '$n{$_}++ for /(\w+)/g; s/e(\w)/$1e/g; END { print sort keys %n }' text.txt
}

program_node() {
	input text.txt
	record node -e 'const text = require("fs").readFileSync("text.txt", "latin1");
		for (let round = 0; round < 4; round++) {
			const counts = new Map();
			for (const word of text.split(/\s/)) counts.set(word, (counts.get(word) || 0) + 1);
			JSON.parse(JSON.stringify([...counts].sort((a, b) => a[1] - b[1])));
		}'
}

program_java() {
	input text.txt
	record java "$here/Words.java" text.txt
}

# The same programs, held back from the AVX2 that this CPU must have. Each must get `dispatch`.

program_bad_dav1d_c() { program_dav1d --cpumask 0 --limit 150; }
program_bad_dav1d_ssse3() { program_dav1d --cpumask ssse3; }
program_bad_ffmpeg() { program_ffmpeg_decode -cpuflags 0; }
program_bad_jpeg() { JSIMD_FORCENONE=1 program_jpeg; }
program_bad_openblas_nehalem() { OPENBLAS_CORETYPE=Nehalem program_openblas; }
program_bad_x264_c() { program_x264 --no-asm --frames 10; }
program_bad_x264_sse2() { program_x264 --asm sse2; }
