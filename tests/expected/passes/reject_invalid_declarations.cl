// error[not-portable]: a kernel's parameter cannot be or hold a bool, whose size the host cannot know
