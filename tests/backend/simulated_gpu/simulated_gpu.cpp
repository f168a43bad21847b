#include "tests/backend/simulated_gpu/simulated_gpu.h"

#include "tests/backend/simulated_gpu/cuda_operations.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <torch/library.h>

#include <deque>
#include <iostream>
#include <mutex>
#include <set>

namespace trainyard::tests {
namespace {

constexpr auto simulated = c10::DeviceType::CUDA;

// The work that the device has been given.
class WorkQueue {
public:
    static WorkQueue& get() {
        static WorkQueue queue;
        return queue;
    }

    ~WorkQueue() { std::cerr << "The simulated GPU had " << m_activity.idleWaits << " idle waits\n"; }

    void addOperation(const std::string& name) {
        const std::scoped_lock lock(m_mutex);
        ++m_activity.operations[name];
        ++m_position;
    }
    void addUpload() {
        const std::scoped_lock lock(m_mutex);
        ++m_activity.uploads;
    }
    void addDownload(const at::Tensor& target, const at::Tensor& values) {
        const std::scoped_lock lock(m_mutex);
        m_downloads.push_back({m_position, target.fill_(NAN), values.clone()});
    }
    void addBlockingCopy() {
        const std::scoped_lock lock(m_mutex);
        ++m_activity.blockingCopies;
        deliver(m_position);
    }
    std::int64_t position() {
        const std::scoped_lock lock(m_mutex);
        return m_position;
    }
    void waitFor(std::int64_t position) {
        const std::scoped_lock lock(m_mutex);
        if (position == m_position) ++m_activity.idleWaits;
        deliver(position);
    }
    GpuActivity takeActivity() {
        const std::scoped_lock lock(m_mutex);
        return std::exchange(m_activity, {});
    }

private:
    struct Download {
        std::int64_t position = 0;
        at::Tensor target;
        at::Tensor values;
    };

    void deliver(std::int64_t position) {
        const c10::InferenceMode noAutograd;
        for (; !m_downloads.empty() && m_downloads.front().position <= position; m_downloads.pop_front())
            m_downloads.front().target.copy_(m_downloads.front().values);
    }

    std::mutex m_mutex;
    GpuActivity m_activity;
    std::int64_t m_position = 0;
    std::deque<Download> m_downloads;
};

// An event is a position in the queue.
struct SimulatedGuard final : c10::impl::NoOpDeviceGuardImpl<simulated> {
    void record(void** event, const c10::Stream& /*stream*/, c10::DeviceIndex /*index*/,
                c10::EventFlag /*flag*/) const override {
        *event = new std::int64_t(WorkQueue::get().position());
    }
    void synchronizeEvent(void* event) const override { WorkQueue::get().waitFor(*static_cast<std::int64_t*>(event)); }
    void destroyEvent(void* event, c10::DeviceIndex /*index*/) const noexcept override {
        delete static_cast<std::int64_t*>(event);
    }
};

struct PinnedAllocator final : c10::Allocator {
    static PinnedAllocator& get() {
        static PinnedAllocator allocator;
        return allocator;
    }
    c10::DataPtr allocate(std::size_t bytes) override { return c10::GetCPUAllocator()->allocate(bytes); }
    void copy_data(void* to, const void* from, std::size_t bytes) const override { default_copy_data(to, from, bytes); }
};

struct SimulatedHooks final : at::CUDAHooksInterface {
    void init() const override {}
    bool hasCUDA() const override { return true; }
    c10::DeviceIndex deviceCount() const override { return 1; }
    bool isBuilt() const override { return true; }
    bool isAvailable() const override { return true; }
    bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
    const at::Generator& getDefaultGenerator(c10::DeviceIndex /*index*/) const override {
        return at::detail::getDefaultCPUGenerator();
    }
    c10::Allocator* getPinnedMemoryAllocator() const override { return &PinnedAllocator::get(); }
};

at::Tensor viewOf(c10::Storage storage, c10::DispatchKey key, const at::Tensor& like) {
    auto view = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key), like.dtype());
    view.unsafeGetTensorImpl()->set_sizes_and_strides(like.sizes(), like.strides(), like.storage_offset());
    return view;
}

// The device's storage owns one of the CPU's, and points into its memory.
at::Tensor onDevice(const at::Tensor& host) {
    if (!host.defined()) return host;
    const auto& storage = host.storage();
    c10::DataPtr memory(
        storage.mutable_data(), new c10::Storage(storage),
        [](void* owner) { delete static_cast<c10::Storage*>(owner); }, c10::Device(simulated, 0));
    return viewOf({c10::Storage::use_byte_size_t(), storage.nbytes(), std::move(memory)}, c10::DispatchKey::CUDA, host);
}

at::Tensor onHost(const at::Tensor& tensor) {
    if (!tensor.defined() || tensor.is_cpu()) return tensor;
    return viewOf(*static_cast<c10::Storage*>(tensor.storage().data_ptr().get_context()), c10::DispatchKey::CPU,
                  tensor);
}

template <typename Convert>
c10::IValue withEachTensor(const c10::IValue& value, const Convert& convert) {
    if (value.isTensor()) return convert(value.toTensor());
    if (!value.isTensorList() && !value.isOptionalTensorList()) return value;
    auto list = value.toList().copy();
    for (std::size_t i = 0; i < list.size(); ++i)
        if (list.get(i).isTensor()) list.set(i, convert(list.get(i).toTensor()));
    return list;
}

// What a GPU does without launching a kernel.
bool isFree(const c10::FunctionSchema& schema) {
    static const std::set<std::string> names{"aten::empty", "aten::empty_strided", "aten::resize_", "aten::set_"};
    const auto* alias = schema.returns().empty() ? nullptr : schema.returns().front().alias_info();
    return names.contains(schema.name()) || (alias && !alias->isWrite());
}

// On a GPU these read from the device, for their result or its size, or to check their arguments.
bool readsBack(const std::string& name, const NamedArguments& arguments) {
    static const std::set<std::string> names{"aten::_local_scalar_dense", "aten::equal", "aten::masked_select",
                                             "aten::nonzero", "aten::repeat_interleave"};
    return names.contains(name) || (name == "aten::segment_reduce" && !arguments.at("unsafe").toBool());
}

void runOnHost(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
    const auto& schema = operation.schema();
    const auto given = torch::jit::pop(*stack, schema.arguments().size());
    torch::jit::Stack results;
    NamedArguments named;
    for (std::size_t i = 0; i < given.size(); ++i) {
        results.push_back(
            given[i].isDevice() ? c10::Device(at::kCPU) : withEachTensor(given[i], [&](const at::Tensor& tensor) {
                TORCH_CHECK(!tensor.defined() || !tensor.is_cpu() || tensor.dim() == 0, schema.name(), " got ",
                            schema.arguments()[i].name(), " on the CPU");
                return onHost(tensor);
            }));
        named[schema.arguments()[i].name()] = results.back();
    }
    if (readsBack(schema.name(), named))
        WorkQueue::get().addBlockingCopy();
    else if (!isFree(schema))
        WorkQueue::get().addOperation(schema.name());
    if (const auto own = cudaOperations().find(schema.name()); own != cudaOperations().end())
        results = own->second(named);
    else
        operation.callBoxed(results);

    for (std::size_t i = 0; i < results.size(); ++i) {
        auto result = withEachTensor(results[i], onDevice);
        // An argument that was written to is returned itself, and may have been resized.
        const auto* alias = schema.returns()[i].alias_info();
        for (std::size_t j = 0; alias && alias->isWrite() && j < given.size(); ++j) {
            if (const auto* other = schema.arguments()[j].alias_info(); !other || *other != *alias) continue;
            const auto& written = result.toTensor();
            auto* target = given[j].toTensor().unsafeGetTensorImpl();
            target->set_storage_keep_dtype(written.storage());
            target->set_sizes_and_strides(written.sizes(), written.strides(), written.storage_offset());
            result = given[j];
        }
        stack->push_back(std::move(result));
    }
}

at::Tensor& copyAcross(at::Tensor& target, const at::Tensor& source, bool nonBlocking) {
    auto& queue = WorkQueue::get();
    const bool crosses = target.is_cpu() || source.is_cpu();
    const auto& host = target.is_cpu() ? target : source;
    if (!crosses)
        queue.addOperation("aten::copy_");
    else if (!nonBlocking || host.storage().allocator() != &PinnedAllocator::get())
        queue.addBlockingCopy();
    else if (target.is_cpu()) {
        queue.addDownload(target, onHost(source));
        return target;
    }
    if (source.is_cpu()) queue.addUpload();
    onHost(target).copy_(onHost(source));
    return target;
}

std::optional<torch::Library> registerDevice() {
    if (c10::impl::hasDeviceGuardImpl(simulated)) return std::nullopt;
    static SimulatedGuard guard;
    c10::impl::registerDeviceGuard(simulated, &guard);
    at::CUDAHooksRegistry()->Register("CUDAHooks",
                                      [](at::CUDAHooksArgs) { return std::make_unique<SimulatedHooks>(); });
    torch::Library library(torch::Library::IMPL, "aten", c10::DispatchKey::CUDA, __FILE__, __LINE__);
    library.impl("copy_", &copyAcross);
    // LibTorch builds all other operations from these, as it does on a GPU.
    auto& dispatcher = c10::Dispatcher::singleton();
    for (const auto& name : dispatcher.getAllOpNames()) {
        const auto operation = dispatcher.findSchema(name);
        if (!operation || !name.name.starts_with("aten::")) continue;
        if (operation->hasKernelForDispatchKey(c10::DispatchKey::CPU) || name.name.starts_with("aten::_foreach_") ||
            (cudaOperations().contains(name.name) && name.overload_name.empty()))
            library.impl(toString(name).c_str(), torch::CppFunction::makeFromBoxedFunction<&runOnHost>());
    }
    return library;
}

const auto registration = registerDevice();  // NOLINT(cert-err58-cpp): a preloaded library has no other way in

}

bool gpuIsSimulated() { return registration.has_value(); }

GpuActivity takeGpuActivity() { return WorkQueue::get().takeActivity(); }

}
