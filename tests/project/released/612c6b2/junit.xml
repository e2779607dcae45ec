<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="clport" tests="1" failures="0" errors="0" skipped="0">
  <testsuite name="k.cl" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="k.cl" name="k">
      <system-out>k: verified: 3 launches agree exactly</system-out>
    </testcase>
  </testsuite>
</testsuites>
