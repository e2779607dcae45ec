// The C++ classes around the launch library of clport. Translate again rather than edit.
#ifndef CLPORT_LIBRARY_CPP
#define CLPORT_LIBRARY_CPP

#include "clport_launch.h"

#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace clport {

// The exception for every failure. `code` is the OpenCL error code, and `what` the message.
class Error : public std::runtime_error {
public:
    Error(cl_int code, const char *message) : std::runtime_error(message), code_(code) {}
    cl_int code() const noexcept { return code_; }

private:
    cl_int code_;
};

// Enables a template if calling a `Wrapper` returns a `Raw` handle, as the classes of opencl.hpp and these do.
template <typename Wrapper, typename Raw>
using IfWraps = std::enable_if_t<std::is_same_v<std::decay_t<decltype(std::declval<const Wrapper &>()())>, Raw>, int>;

// A borrowed handle, made from a raw one or from its wrapper.
template <typename Raw> class Handle {
public:
    Handle(Raw raw) noexcept : raw_(raw) {}
    template <typename Wrapper, IfWraps<Wrapper, Raw> = 0> Handle(const Wrapper &wrapper) : raw_(wrapper()) {}
    operator Raw() const noexcept { return raw_; }

private:
    Raw raw_;
};

// An owned reference to an OpenCL event, or an empty one.
class Event {
public:
    explicit Event(cl_event owned = nullptr) noexcept : event_(owned) {}
    Event(const Event &other) noexcept : event_(other.event_)
    {
        if (event_)
            clRetainEvent(event_);
    }
    Event(Event &&other) noexcept : event_(other.release()) {}
    Event &operator=(Event other) noexcept
    {
        std::swap(event_, other.event_);
        return *this;
    }
    ~Event() { clport_clear_event(&event_); }

    cl_event operator()() const noexcept { return event_; }
    // Transfer the reference to the caller, as in cl::Event(event.release()).
    cl_event release() noexcept { return std::exchange(event_, nullptr); }

    // Block until the command completes, and throw if it failed.
    void wait() const
    {
        if (cl_int status = event_ ? clWaitForEvents(1, &event_) : CL_SUCCESS)
            throw Error(status, "the command has failed");
    }

private:
    cl_event event_;
};

// Borrowed raw or wrapped events, in braces or in a vector. Empty events are omitted.
class WaitList {
public:
    WaitList() = default;
    WaitList(std::initializer_list<Handle<cl_event>> events) { add_events(events); }
    template <typename EventHandle> WaitList(const std::vector<EventHandle> &events) { add_events(events); }

    cl_uint count() const noexcept { return static_cast<cl_uint>(events_.size()); }
    const cl_event *data() const noexcept { return events_.data(); }

private:
    template <typename Events> void add_events(const Events &events)
    {
        for (Handle<cl_event> event : events)
            if (event)
                events_.push_back(event);
    }

    std::vector<cl_event> events_;
};

// One to three sizes: 64, {64, 48} or a cl::NDRange.
struct Sizes {
    template <typename... Size, std::enable_if_t<(sizeof...(Size) > 0) && (std::is_integral_v<Size> && ...), int> = 0>
    Sizes(Size... sizes) : count(sizeof...(Size)), values{static_cast<size_t>(sizes)...}
    {
    }
    template <typename NDRange, typename = decltype(std::declval<const NDRange &>().dimensions())>
    Sizes(const NDRange &range) : count(static_cast<cl_uint>(range.dimensions())), values{}
    {
        for (cl_uint axis = 0; axis < count; axis++)
            values[axis] = range.get()[axis];
    }

    // Return the size along `axis`, or `fallback` if there are not that many dimensions.
    size_t at(cl_uint axis, size_t fallback) const noexcept { return axis < count ? values[axis] : fallback; }

    cl_uint count;
    size_t values[3];
};

// A global size, with an optional local size and offset: Range(64, 48).local({8, 8}).offset({16, 0}).
class Range {
public:
    Range(const clport_range &range) noexcept : range_(range) {}
    template <typename... Size, std::enable_if_t<std::is_constructible_v<Sizes, const Size &...>, int> = 0>
    Range(const Size &...global)
    {
        Sizes sizes(global...);
        range_ = clport_range_3d(sizes.at(0, 1), sizes.at(1, 1), sizes.at(2, 1));
        range_.dimensions = sizes.count;
    }

    // Return this range with the local size `sizes`. Empty sizes, such as cl::NullRange, leave the choice to the
    // launch.
    Range local(Sizes sizes) const
    {
        return clport_with_local_size(range_, sizes.at(0, 0), sizes.at(1, 1), sizes.at(2, 1));
    }
    // Return this range with the global offset `sizes`.
    Range offset(Sizes sizes) const
    {
        return clport_with_offset(range_, sizes.at(0, 0), sizes.at(1, 0), sizes.at(2, 0));
    }
    // Return this range with work-groups of at most `limit` work-items. See clport_with_group_limit.
    Range group_limit(size_t limit) const { return clport_with_group_limit(range_, limit); }
    operator clport_range() const noexcept { return range_; }

private:
    clport_range range_;
};

// A selected device, which owns a context and a queue. See clport_open_device for `selector` and `needs`.
class Device {
public:
    explicit Device(const std::string &selector, unsigned needs = 0) : Device(selector.c_str(), needs) {}

    explicit Device(const char *selector = nullptr, unsigned needs = 0) : device_(new clport_device())
    {
        if (cl_int status = clport_open_device(device_.get(), selector, needs))
            throw Error(status, clport_device_message(device_.get()));
    }

    cl_device_id id() const noexcept { return device_->id; }
    cl_context context() const noexcept { return device_->context; }
    cl_command_queue queue() const noexcept { return device_->queue; }

private:
    struct Close {
        void operator()(clport_device *device) const
        {
            clport_close_device(device);
            delete device;
        }
    };

    std::unique_ptr<clport_device, Close> device_;
};

// An image for any device. See clport_create_image.
class Image {
public:
    Image(Handle<cl_context> context, clport_shape shape, cl_image_format format, Sizes size,
          const void *content = nullptr)
    {
        clport_image image;
        cl_int status = clport_create_image(&image, context, shape, format, size.at(0, 1), get_height(shape, size),
                                            get_depth(shape, size), content);
        state_.reset(image.state);
        throw_if_failed(status);
    }
    // Return an image whose pixels are in `buffer`. See clport_wrap_buffer.
    static Image wrap(Handle<cl_mem> buffer, clport_shape shape, cl_image_format format, Sizes size,
                      size_t row_pitch = 0, size_t slice_pitch = 0)
    {
        clport_image image;
        cl_int status = clport_wrap_buffer(&image, buffer, shape, format, size.at(0, 1), get_height(shape, size),
                                           get_depth(shape, size), row_pitch, slice_pitch);
        return Image(image, status);
    }

    // Read the whole image into `destination` after `wait_list`, and block until that is done.
    void read(Handle<cl_command_queue> queue, void *destination, const WaitList &wait_list = {}) const
    {
        throw_if_failed(clport_read_image(queue, get(), CL_TRUE, nullptr, destination, wait_list.count(),
                                          wait_list.data(), nullptr));
    }
    // Write the whole image from `source` after `wait_list`, and block until that is done.
    void write(Handle<cl_command_queue> queue, const void *source, const WaitList &wait_list = {})
    {
        // A blocking write may return before it is done, which an out-of-order queue would show.
        enqueue_write(queue, source, nullptr, wait_list).wait();
    }
    // Enqueue a read of `part`, or of the whole image, into `destination`.
    Event enqueue_read(Handle<cl_command_queue> queue, void *destination, const clport_part *part = nullptr,
                       const WaitList &wait_list = {}) const
    {
        cl_event event = nullptr;
        throw_if_failed(
            clport_read_image(queue, get(), CL_FALSE, part, destination, wait_list.count(), wait_list.data(), &event));
        return Event(event);
    }
    // Enqueue a write of `part`, or of the whole image, from `source`.
    Event enqueue_write(Handle<cl_command_queue> queue, const void *source, const clport_part *part = nullptr,
                        const WaitList &wait_list = {})
    {
        cl_event event = nullptr;
        throw_if_failed(
            clport_write_image(queue, get(), CL_FALSE, part, source, wait_list.count(), wait_list.data(), &event));
        return Event(event);
    }
    // Enqueue a copy of `part` of `source` to `destination_origin` in this image. See clport_copy_image.
    Event copy_from(Handle<cl_command_queue> queue, const Image &source, const clport_part *part = nullptr,
                    const size_t *destination_origin = nullptr, const WaitList &wait_list = {})
    {
        cl_event event = nullptr;
        throw_if_failed(clport_copy_image(queue, source.get(), get(), part, destination_origin, wait_list.count(),
                                          wait_list.data(), &event));
        return Event(event);
    }
    // Enqueue a fill of `part`, or of the whole image, with `color`. See clport_fill_image.
    Event fill(Handle<cl_command_queue> queue, const void *color, const clport_part *part = nullptr,
               const WaitList &wait_list = {})
    {
        cl_event event = nullptr;
        throw_if_failed(clport_fill_image(queue, get(), color, part, wait_list.count(), wait_list.data(), &event));
        return Event(event);
    }
    // Block until `part` is mapped with `flags`, and return its address. See clport_map_image.
    void *map(Handle<cl_command_queue> queue, cl_map_flags flags, clport_part &part, const WaitList &wait_list = {})
    {
        void *address = nullptr;
        throw_if_failed(clport_map_image(queue, get(), CL_TRUE, flags, &part, &address, wait_list.count(),
                                         wait_list.data(), nullptr));
        return address;
    }
    // Enqueue the unmapping of `address`, which `map` returned.
    Event unmap(Handle<cl_command_queue> queue, void *address, const WaitList &wait_list = {})
    {
        cl_event event = nullptr;
        throw_if_failed(clport_unmap_image(queue, get(), address, wait_list.count(), wait_list.data(), &event));
        return Event(event);
    }
    // Block, and return the pixels as a native image that this object owns. See clport_native_image.
    cl_mem native(Handle<cl_command_queue> queue, const WaitList &wait_list = {})
    {
        cl_mem image = nullptr;
        throw_if_failed(clport_native_image(queue, get(), wait_list.count(), wait_list.data(), &image));
        return image;
    }
    // Block, and return the pixels as a buffer that this object owns. See clport_pixel_buffer.
    cl_mem buffer(Handle<cl_command_queue> queue, const WaitList &wait_list = {})
    {
        cl_mem memory = nullptr;
        throw_if_failed(clport_pixel_buffer(queue, get(), wait_list.count(), wait_list.data(), &memory));
        return memory;
    }

    // Return a borrowed handle for the C functions.
    clport_image get() const noexcept { return {nullptr, state_.get()}; }

private:
    struct Release {
        void operator()(clport_image_state *state) const { clport_release_image_state(state); }
    };

    Image(clport_image owned, cl_int status) : state_(owned.state) { throw_if_failed(status); }

    // A 1D array's size may be given as {width, layers}.
    static bool has_layers_second(clport_shape shape, Sizes size)
    {
        return shape == CLPORT_IMAGE_1D_ARRAY && size.count == 2;
    }
    static size_t get_height(clport_shape shape, Sizes size)
    {
        return size.at(has_layers_second(shape, size) ? 2 : 1, 1);
    }
    static size_t get_depth(clport_shape shape, Sizes size)
    {
        return size.at(has_layers_second(shape, size) ? 1 : 2, 1);
    }

    void throw_if_failed(cl_int status) const
    {
        if (status != CL_SUCCESS)
            throw Error(status, clport_image_message(get()));
    }

    std::unique_ptr<clport_image_state, Release> state_;
};

// An image argument: an Image, a cl_mem or a cl::Image.
struct ImageArgument : clport_image {
    ImageArgument(clport_image image) noexcept : clport_image(image) {}
    ImageArgument(const Image &image) noexcept : clport_image(image.get()) {}
    ImageArgument(cl_mem image) noexcept : clport_image(clport_plain_image(image)) {}
    template <typename Wrapper, IfWraps<Wrapper, cl_mem> = 0>
    ImageArgument(const Wrapper &image) : ImageArgument(image())
    {
    }
};

// A sampler argument: three modes, which work on any device, a cl_sampler or a cl::Sampler.
struct Sampler : clport_sampler {
    Sampler(bool normalized_coordinates, cl_addressing_mode addressing_mode, cl_filter_mode filter_mode) noexcept
        : clport_sampler(clport_make_sampler(normalized_coordinates, addressing_mode, filter_mode))
    {
    }
    Sampler(clport_sampler sampler) noexcept : clport_sampler(sampler) {}
    Sampler(cl_sampler sampler) noexcept : clport_sampler(clport_plain_sampler(sampler)) {}
    template <typename Wrapper, IfWraps<Wrapper, cl_sampler> = 0> Sampler(const Wrapper &sampler) : Sampler(sampler())
    {
    }
};

// A struct or union argument: any trivially copyable object of `Size` bytes.
template <size_t Size> struct Struct : clport_bytes {
    template <typename Value> Struct(const Value &value) noexcept : clport_bytes(clport_make_bytes(&value, Size))
    {
        static_assert(std::is_trivially_copyable_v<Value> && !std::is_pointer_v<Value>, "pass the struct itself");
        static_assert(sizeof(Value) == Size, "the struct has another size on the device");
    }
};

// Build `kernel` of `program`, or all its kernels, ahead of launches whose images have `formats`. The last format
// repeats.
template <typename Program>
void prepare(const Program &program, std::initializer_list<cl_image_format> formats, const char *kernel = nullptr)
{
    clport_module *module = program.get()->module;
    if (cl_int status = clport_prepare_module(module, kernel, formats.begin(), formats.size()))
        throw Error(status, clport_get_module_message(module));
}

} // namespace clport

#endif // CLPORT_LIBRARY_CPP
