# Code in a stack trace that is not the project's. The `libraries` setting has the same keys, and adds to these.
# src/conventions.rs documents the keys.

dependencies:
  ["*site-packages/*", "*dist-packages/*", "*node_modules/*", "*.cargo/registry/*", "*.cargo/git/*", "*/pkg/mod/*",
   "*/gems/*", "*/vendor/*", "*/_deps/*"]
runtimes:
  ["<*", "library/core/*", "library/std/*", "library/alloc/*", "../csu/*", "./nptl/*", "internal/modules/*",
   "*/rpm-tmp.*", "*/test-driver*", "*/lib/python*", "*/lib64/python*", "*/lib/ruby/*", "*/rustc/*", "*/rustlib/*",
   "*/usr/lib/*", "*/usr/lib64/*", "*/usr/include/*", "*/usr/share/*", "*/include/c++/*", "*/share/cmake*",
   "*/src/runtime/*", "*/src/testing/*", "*node:*", "*_testmain.go*", "*libsanitizer/*", "*compiler-rt/*",
   "*/sysdeps/*", "*vg_replace_*"]
jvm_packages:
  ["java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*", "kotlin.*", "scala.*", "groovy.*", "junit.*", "org.junit.*",
   "org.opentest4j.*", "org.gradle.*", "worker.org.gradle.*", "org.assertj.*", "org.hamcrest.*", "org.mockito.*",
   "org.testng.*", "org.springframework.*", "org.codehaus.*", "org.apache.maven.*", "org.apache.tools.*"]
