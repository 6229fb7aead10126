// RUN: tf-opt --help | filecheck %s --check-prefix=HELP
// HELP: --list-passes
// HELP-NOT: tf-shape-inference

// RUN: tf-opt -canonicalize --help | filecheck %s --check-prefix=PASS
// PASS: -canonicalize
// PASS: `max-iterations` limits the sweeps
// PASS: region-simplify=normal one of disabled, normal, aggressive

// RUN: tf-opt -list-passes | filecheck %s --check-prefix=LIST
// LIST: -symbol-dce
// LIST: xDSL's own:

// RUN: tf-opt -show-dialects | filecheck %s --check-prefix=DIALECTS
// DIALECTS: Available Dialects: {{.*}},func,{{.*}},tf,tf_device,tf_executor,

// RUN: not tf-opt -tf-to-hlo-pipeline 2>&1 | filecheck %s --check-prefix=LACKED
// RUN: not tf-opt -pass-pipeline=tf-to-hlo-pipeline 2>&1 | filecheck %s --check-prefix=LACKED
// LACKED: 'tf-to-hlo-pipeline' is a pass of upstream's tf-opt that tfdialect does not have
