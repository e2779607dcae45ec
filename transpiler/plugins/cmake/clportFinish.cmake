# Runs as a script after each translation, and makes what it wrote fit the build rule.

# Ninja wants the rule's first output, STAMP, as the depfile's only target.
file(READ "${DEPFILE}" rule)
string(FIND "${rule}" ": \\\n" end_of_targets)
string(SUBSTRING "${rule}" ${end_of_targets} -1 prerequisites)
string(REGEX REPLACE "[ #]" "\\\\\\0" target "${STAMP}")
string(REPLACE "$" "$$" target "${target}")
file(WRITE "${DEPFILE}" "${target}${prerequisites}")

# Under Make, CMake 3 adds to this list and never takes away, so a deleted header would be missed in every build.
file(REMOVE "${MAKE_DEPENDENCIES}")

# A file that the settings exclude gets no glue, and a rule with a missing output would run in every build.
foreach(header IN LISTS HEADERS)
  if(EXISTS "${header}")
    file(TOUCH "${header}")
  else()
    file(WRITE "${header}" "#error \"clport passed over the source of this glue\"\n")
  endif()
endforeach()
